from genecircuits.cli import app

app(prog_name="genecircuits")
