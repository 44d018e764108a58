import pytest

from emix.analysis.notebooks import notebook_runner

# The kernel answers, but ends its output later than the notebook client waits by default.
NOTEBOOK = """# %% [markdown]
# # A <b>title</b>

# %% tags=["parameters"]
name = ""

# %%
import time
from emix.analysis.page import show, text

session = get_ipython().kernel.session

def send_late(stream, kind, content=None, *args, **kwargs):
    if kind == "status":
        del session.send
        time.sleep(5)
    return type(session).send(session, stream, kind, content, *args, **kwargs)

session.send = send_late
show(text(name))
"""


@pytest.mark.slow
def test_late_output_arrives_as_text_and_the_code_stays_hidden(tmp_path):
    (tmp_path / "page.py").write_text(NOTEBOOK)
    with notebook_runner(tmp_path) as run:
        html = run(tmp_path / "page.py", {"name": '"; <i>'})
    assert html == "<h1>A &lt;b&gt;title&lt;/b&gt;</h1>\n\n<p>&#34;; &lt;i&gt;</p>"
