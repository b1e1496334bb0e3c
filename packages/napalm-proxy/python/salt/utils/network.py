import ipaddress
from collections.abc import Iterable


def _version(address: object, *, subnet: bool) -> int | None:
    if ("/" in str(address)) != subnet:
        return None
    try:
        return ipaddress.ip_network(str(address)).version
    except ValueError:
        return None


def is_ip(ip_addr: object) -> bool:
    return _version(ip_addr, subnet=False) is not None


def is_ipv4(ip_addr: object) -> bool:
    return _version(ip_addr, subnet=False) == 4


def is_ipv6(ip_addr: object) -> bool:
    return _version(ip_addr, subnet=False) == 6


def is_subnet(cidr: object) -> bool:
    return _version(cidr, subnet=True) is not None


def is_ipv4_subnet(cidr: object) -> bool:
    return _version(cidr, subnet=True) == 4


def is_ipv6_subnet(cidr: object) -> bool:
    return _version(cidr, subnet=True) == 6


def in_subnet(cidr: str, addr: str | Iterable[str]) -> bool:
    network = ipaddress.ip_network(cidr)
    return any(ipaddress.ip_address(each) in network for each in ([addr] if isinstance(addr, str) else addr))


def cidr_to_ipv4_netmask(cidr_bits: int | str) -> str:
    return str(ipaddress.IPv4Network(f"0.0.0.0/{cidr_bits}").netmask)


def get_net_size(mask: str) -> int:
    return ipaddress.IPv4Network(f"0.0.0.0/{mask}").prefixlen


def calc_net(ipaddr: str, netmask: str | None = None) -> str:
    return str(ipaddress.ip_network(f"{ipaddr}/{netmask}" if netmask else ipaddr, strict=False))
