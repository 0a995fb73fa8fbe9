"""Runs the manual's notebook as a reader would, and checks what it shows."""

import json
import os
from pathlib import Path

import nbformat
from jupyter_client import AsyncKernelManager
from jupyter_client.kernelspec import KernelSpecManager
from nbclient import NotebookClient

import lab
import servers

NOTEBOOK = Path(__file__).parents[1] / "docs/notebook.ipynb"


def check_notebook(python, service, person, folder, **settings):
    """Run it in `folder` with this interpreter, against a server where `person` is signed in."""
    env = servers.environment(url=service.url, token=lab.new_token(person), **settings)
    env["PATH"] = f"{python.parent}{os.pathsep}{env['PATH']}"
    notebook = _run(python, folder, env)

    def shown(words):
        (cell,) = [cell for cell in notebook.cells if cell.source.endswith(words)]
        # A slow cell also draws its progress on standard error.
        outputs = [output for output in cell.outputs if output.get("name") != "stderr"]
        return "".join(output.get("text") or output.data["text/html"] for output in outputs)

    assert "Fixed effects" in shown("\nfit")
    assert "ses:sector[private]" in shown("fit.to_frame()")
    assert shown("shared.to_frame()") == shown("fit.to_frame()")
    for figure in (shown("\nfigure"), shown('shared.plot("caterpillar")')):
        assert figure.startswith('<img src="data:image/svg+xml')
    assert "Fixed effects" in person.get(shown("print(shared.url)").strip()).text
    assert (folder / "interaction.pdf").read_bytes().startswith(b"%PDF")
    assert (folder / "tables.docx").read_bytes().startswith(b"PK")
    return notebook


def _run(python, folder, env):
    kernel = folder / "kernels/tested"
    kernel.mkdir(parents=True)
    command = [str(python), "-m", "ipykernel_launcher", "-f", "{connection_file}"]
    spec = {"argv": command, "display_name": "Tested", "language": "python"}
    (kernel / "kernel.json").write_text(json.dumps(spec))
    specs = KernelSpecManager(kernel_dirs=[str(kernel.parent)])
    manager = AsyncKernelManager(kernel_name="tested", kernel_spec_manager=specs)
    notebook = nbformat.read(NOTEBOOK, as_version=4)
    client = NotebookClient(notebook, manager, timeout=600)
    return client.execute(cwd=str(folder), env=env, cleanup_kc=True)
