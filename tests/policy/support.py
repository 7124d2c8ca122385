from datetime import date

import pytest

TODAY = date(2026, 12, 25)  # So that no test starts to fail when a version leaves support.

both_modes = pytest.mark.parametrize("preview", [False, True], ids=["deployed", "first-preview"])
