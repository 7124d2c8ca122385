"""What an engine run did to real resources, and in which order. A run is a `Result` or a rehearsal's `Step`.

An operation is written `update NodeGroup cluster-a`.
"""

from fnmatch import fnmatchcase

from eks_components.rehearsal.snapshot import name_in


def done(run):
    """Sorted."""
    return sorted(_text(o.op, o.type, o.name) for o in run.operations if _is_real(o.type))


def ends_before(run, first, second):
    """Whether all that matches `first` had finished when anything that matches `second` began."""
    return max(_positions(run, ends, first)) < min(_positions(run, begins, second))


def begins(event, pattern):
    return _matches(event.get("resourcePreEvent"), pattern)


def ends(event, pattern):
    return _matches(event.get("resOutputsEvent"), pattern)


def _matches(body, pattern):
    if not body or not _is_real((step := body["metadata"])["type"]):
        return False
    return fnmatchcase(_text(step["op"], step["type"], name_in(step["urn"])), pattern)


def _positions(run, moment, pattern):
    found = [position for position, event in enumerate(run.events) if moment(event, pattern)]
    assert found, f"nothing matches {pattern!r} in {done(run)}"
    return found


def _is_real(type_):
    return type_.startswith(("aws:", "kubernetes:"))


def _text(op, type_, name):
    return f"{op} {type_.rpartition(':')[2]} {name}"
