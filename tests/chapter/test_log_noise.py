from nbclient import NotebookClient
from nbformat.v4 import new_code_cell, new_notebook

START = "from aelib.chapter import log_noise; log_noise.hide()"
# As TensorFlow sets up its logger in a notebook, when it first has something to say.
SPEAK = """
import logging, sys
logger = logging.getLogger("tensorflow")
logger.setLevel(logging.INFO)
logger.addHandler(logging.StreamHandler(sys.stdout))
logger.warning("retracing")
logger.error("out of memory")
sys.stderr.write("I0000 00:00:1.2 port.cc:153] oneDNN is on\\n")
print("a result")
"""


def test_a_notebook_keeps_results_and_errors_and_drops_tensorflows_remarks():
    notebook = NotebookClient(new_notebook(cells=[*map(new_code_cell, (START, SPEAK))])).execute()
    shown = "".join(output.text for output in notebook.cells[1].outputs)
    assert shown.strip() == "out of memory\na result"
