import nbformat
from nbclient import NotebookClient

book = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell("import steps\nsteps.run()")])
NotebookClient(book, allow_errors=True, record_timing=False).execute()
print(nbformat.writes(book))
