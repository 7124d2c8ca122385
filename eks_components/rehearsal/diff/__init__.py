"""What an edit of a spec would do, from plans alone.

The new spec is planned as an update of the old one, so the library's own guards judge it, and no setting
needs code here. `edits` finds what changed, `effects` reads an update, and `blame` joins the two.
"""

from eks_components.rehearsal.diff.forecast import Forecast, forecast

__all__ = ["Forecast", "forecast"]
