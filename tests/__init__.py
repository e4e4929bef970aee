import os
import sys

# Without bytecode, every run would rewrite all assertions, and every process compile the source.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
sys.dont_write_bytecode = False
# The tests fill the cores with processes, and idle threads of numpy's would spin beside them.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
