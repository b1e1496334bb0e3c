"""One NAPALM driver object: opened on demand, replaced when its link breaks."""

import copy
import importlib
import logging
import sys
import threading
import time
from typing import Any

from .channel import Message
from .failures import Failure, is_refused_login, reason

log = logging.getLogger(__name__)

# A run of twenty states with a wrong password must not cost twenty logins, which would lock the account.
_REFUSAL_SECONDS = 30


class Connection:
    def __init__(self, login: Message) -> None:
        self.login = login
        self.driver: Any = None
        self._transform: object = None
        self._refusal: tuple[float, str] | None = None

    def respect_refusal(self) -> None:
        if self._refusal and time.monotonic() < self._refusal[0]:
            raise Failure("denied", self._refusal[1])

    def open(self) -> None:
        self.respect_refusal()
        driver = self._construct()
        try:
            driver.open()
        except Exception as error:
            _close(driver)
            if not is_refused_login(error):
                raise Failure("passing", f"cannot connect: {reason(error)}") from error
            raise self.refused(error) from error
        self.driver = driver
        if self.login["driver"] == "junos":
            self._transform = getattr(getattr(driver, "device", None), "transform", None)

    def tidy(self) -> None:
        """A failed getter leaves PyEZ reading replies its own way, which breaks `ignore_warning`."""
        if self._transform and self.driver:
            self.driver.device.transform = self._transform

    def refused(self, error: Exception) -> Failure:
        message = f"the login was refused: {reason(error)}"
        self._refusal = (time.monotonic() + _REFUSAL_SECONDS, message)
        return Failure("denied", message)

    def forget_refusal(self) -> None:
        self._refusal = None

    def _construct(self) -> Any:
        login = self.login
        try:
            library = importlib.import_module(login["provider"] or "napalm")
            return library.get_network_driver(login["driver"])(
                login["host"],
                login["username"],
                login["password"],
                timeout=login["timeout"],
                # Some drivers remove keys from the mapping that they are given.
                optional_args=copy.deepcopy(login["optionalArgs"]),
            )
        except Exception as error:
            message = f'{sys.executable} cannot load the driver "{login["driver"]}": {reason(error)}'
            raise Failure("fatal", message) from error

    def looks_alive(self) -> bool:
        """Asks only the local end of the link. `probe` asks the device."""
        if self.driver is None:
            return False
        try:
            return bool(self.driver.is_alive()["is_alive"])
        except NotImplementedError:
            return True
        except Exception as error:
            log.debug("is_alive failed: %s", error)
            return False

    def method(self, name: str) -> Any:
        if name == "probe":
            return self._probe
        if name == "get_snmp_information" and self.login["driver"] == "junos":
            return self._junos_snmp
        return getattr(self.driver, name, None)

    def _junos_snmp(self) -> Any:
        """NAPALM keys its table by the contact, and so finds nothing on a device that has none."""
        if found := self.driver.get_snmp_information():
            return found
        reply = self.driver.device.rpc.get_config(filter_xml="snmp", options=self.driver.junos_config_options)
        snmp = reply.find("snmp")
        if snmp is None:
            return found
        communities = {
            each.findtext("name"): {
                "acl": "",
                "mode": "rw" if each.findtext("authorization") == "read-write" else "ro",
            }
            for each in snmp.findall("community")
        }
        fields = {"location": "location", "contact": "contact", "chassis_id": "system-name"}
        return {**{key: snmp.findtext(tag, "") for key, tag in fields.items()}, "community": communities}

    def _probe(self) -> None:
        """The cheapest exchange that the device itself must answer."""
        name = self.login["driver"]
        if name == "eos":
            self.driver.cli(["show version"], encoding="json")
        elif name == "junos":
            self.driver.device.rpc.get_system_uptime_information()
        elif name in ("ios", "nxos_ssh"):
            self.driver.device.find_prompt()
        else:
            self.driver.get_facts()

    def close(self, *, wait: bool) -> None:
        """Saying goodbye over a broken link can take a whole timeout, so that is not waited for."""
        driver, self.driver = self.driver, None
        if driver is None:
            return
        if self.login["driver"] == "eos":
            # Or closing would abort the session, even one that awaits confirmation.
            driver.config_session = None
        if wait:
            _close(driver)
        else:
            threading.Thread(target=_close, args=(driver,), daemon=True).start()


def _close(driver: Any) -> None:
    try:
        driver.close()
    except Exception as error:
        log.debug("Closing failed: %s", error)
        # The driver gave up before it reached netmiko, which has a socket and a thread.
        disconnect = getattr(getattr(driver, "device", None), "disconnect", None)
        if callable(disconnect):
            disconnect()
