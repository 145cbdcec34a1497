import steps
import typer

app = typer.Typer()
app.command()(steps.run)
app()
