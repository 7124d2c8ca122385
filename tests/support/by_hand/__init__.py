"""Programs that build a cluster without the library, as people do: the negative controls.

Under Pulumi they find `tests` because the editable install puts the checkout on Python's path.
"""

from pathlib import Path

MISTAKES = Path(__file__).with_name("mistakes.py")
RACING = Path(__file__).with_name("racing.py")
