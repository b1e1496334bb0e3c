"""How each vendor's device tells our change from anyone else's. NAPALM acts on whatever it finds."""

from .base import Platform
from .eos import Eos
from .ios import Ios
from .iosxr import Iosxr
from .junos import Junos
from .nxos import Nxos


def platform_of(driver: str) -> type[Platform]:
    known = {"eos": Eos, "ios": Ios, "iosxr": Iosxr, "junos": Junos, "nxos": Nxos, "nxos_ssh": Nxos}
    return known.get(driver, Platform)
