"""The one table by which a profile or a setting of an earlier release is brought up to date when it is put to use."""

from collections.abc import Callable

from groundstream.profiles.profile import Profile

# Kinds of finding that formats 1 and 2 knew under another name, or as part of another kind.
EARLIER_KINDS = {
    "wrong_line": "wrong_record",
    "wrong_sum": "wrong_total",
    "wrong_zone": "other_value",
    "none_of_some": "false_failure",
    "partial_result": "wrong_count",
    "no_call_made": "false_success",
}
# Checks that went by the name of their module.
RENAMED_CHECKS = {"stated_values": "values", "binding": "records", "strays": "records", "setbacks": "outcomes"}


def _with_later_kinds(profile: Profile) -> Profile:
    known = profile.manifest.precisions
    inherited = {kind: known[earlier] for kind, earlier in EARLIER_KINDS.items() if earlier in known}
    return profile.changed(precisions=inherited | known)


# By format. Such a profile has no claim heads, and goes on scoring a turn by its word heads.
_UPGRADES: dict[int, tuple[Callable[[Profile], Profile], ...]] = {
    1: (_with_later_kinds,),
    2: (_with_later_kinds,),
    3: (),
    4: (),
}


def upgraded(profile: Profile) -> Profile:
    for upgrade in _UPGRADES[profile.manifest.format]:
        profile = upgrade(profile)
    return profile
