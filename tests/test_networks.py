import hashlib
import socket

import genecircuits as gc
import networkx as nx
import numpy as np
import pytest
from genecircuits.networks import downloads
from genecircuits.networks.downloads import Source, fetch

# Counts from an independent networkx script, and quartiles from an independent plain simulation.
EXPECTED = {
    "b_subtilis": ([2502, 5108, 97, 28, 93, 2275], (0.368, 0.410)),
    "e_coli": ([2964, 8935, 146, 70, 342, 2757], (0.329, 0.363)),
    "s_cerevisiae": ([6725, 201972, 197, 289, 9046, 6436], (0.157, 0.202)),
    "d_melanogaster": ([9448, 231181, 0, 483, 23430, 8825], (0.146, 0.191)),
    "h_sapiens": ([9057, 26070, 27, 23, 66, 4557], (0.379, 0.424)),
    "h_sapiens_trrust": ([2862, 8427, 24, 290, 1319, 1988], (0.181, 0.237)),
}


@pytest.mark.parametrize("name", gc.NETWORKS)
def test_published_networks_have_their_counts_and_errors(name, published):
    network, (counts, (low, high)) = gc.load_network(name), EXPECTED[name]
    assert list(gc.describe(network).values())[:6] == counts
    assert low < gc.narma_trials(gc.recurrent_core(network), 96).nrmse.median() < high


@pytest.mark.parametrize(
    ("name", "unsigned"), [("b_subtilis", 4), ("h_sapiens_trrust", 207 + 3568)]
)
def test_pairs_with_both_signs_or_none_are_unsigned(name, unsigned, published):
    assert [sign for *_, sign in gc.load_network(name).edges(data="sign")].count(0) == unsigned


@pytest.fixture
def source(server, tmp_path, monkeypatch):
    folder, address = server
    (folder / "edges.txt").write_bytes(b"a b\n")
    monkeypatch.setenv("GENECIRCUITS_DATA", str(tmp_path / "data"))
    return Source(f"{address}/edges.txt", hashlib.sha256(b"a b\n").hexdigest())


def assert_advises(error, source):
    assert all(
        part in str(error.value)
        for part in (source.name, source.address, str(downloads.data_folder()))
    )


@pytest.mark.parametrize("bar", ["0", "1"])
def test_a_file_is_downloaded_once(source, server, bar, monkeypatch, capsys):
    monkeypatch.setenv("GENECIRCUITS_PROGRESS", bar)
    assert fetch(source).read_bytes() == b"a b\n"
    assert ("edges.txt:" in capsys.readouterr().err) == (bar == "1")
    (server[0] / "edges.txt").unlink()
    assert fetch(source).read_bytes() == b"a b\n"


def test_a_corrupt_download_is_not_kept(source, server):
    (server[0] / "edges.txt").write_bytes(b"<html>")
    with pytest.raises(gc.ChecksumError) as error:
        fetch(source)
    assert_advises(error, source)
    assert not list(downloads.data_folder().iterdir())


def test_a_corrupt_local_file_fails_and_is_left_alone(source):
    (path := fetch(source)).write_bytes(b"my edits")
    with pytest.raises(gc.ChecksumError) as error:
        fetch(source)
    assert_advises(error, source)
    assert path.read_bytes() == b"my edits"


def test_missing_refused_and_silent_addresses(source, offline, monkeypatch):
    monkeypatch.setattr(downloads, "TIMEOUT", 0.2)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        hosts = [source.address + "/gone", offline, f"http://127.0.0.1:{silent.getsockname()[1]}"]
        for host, cause in zip(hosts, ["HTTP 404", "ConnectionError", "Timeout"], strict=True):
            lost = source._replace(address=f"{host}/edges.txt")
            with pytest.raises(gc.DataUnavailable, match=cause) as error:
                fetch(lost)
            assert_advises(error, lost)


def test_the_library_never_substitutes_a_stand_in(tmp_path, monkeypatch):
    monkeypatch.setenv("GENECIRCUITS_DATA", str(tmp_path))
    with pytest.raises(gc.DataUnavailable, match="ECOLI-regulatory-network"):
        gc.load_network("e_coli")
    with pytest.raises(ValueError, match="Did you mean 'e_coli'"):
        gc.load_network("ecoli")


@pytest.mark.parametrize(("core", "genes"), [(2, 2), (5, 6), (20, None), (150, None)])
def test_stand_ins_are_seeded_and_have_the_core_asked_for(core, genes):
    network = gc.synthetic_network(core, genes, seed=3)
    found = gc.recurrent_core(network)
    assert (len(found), len(network)) == (core, genes or 12 * core) and nx.is_strongly_connected(
        found
    )
    assert nx.utils.graphs_equal(network, gc.synthetic_network(core, genes, seed=3))
    assert all(set() < set(inputs) <= set(found) for inputs in network.graph["input_sets"].values())
    assert "synthetic" in found.graph["label"]


def test_stand_ins_have_hubs_and_a_large_readout():
    network = gc.synthetic_network(150)
    degrees = np.array([degree for _, degree in network.out_degree if degree])
    assert degrees.max() > 20 * np.median(degrees) and gc.describe(network)["readout"] > 1500
    assert network.edges != gc.synthetic_network(150, seed=1).edges
