"""Which addresses a stranger's link may lead to."""

from ipaddress import IPv4Address, IPv4Network, IPv6Address, IPv6Network, ip_address

_GLOBAL_UNICAST = IPv6Network("2000::/3")
_NAT64 = IPv6Network("64:ff9b::/96")
# Older versions of Python take most of this block for global.
_PROTOCOL_ASSIGNMENTS = IPv4Network("192.0.0.0/24")


def is_public(written: str) -> bool:
    """Whether an IP address is that of a machine on the internet."""
    address = ip_address(written)
    if isinstance(address, IPv6Address):
        if carried := _carried_by(address):
            return is_public(str(carried))
        return address.is_global and address in _GLOBAL_UNICAST
    return address.is_global and not address.is_multicast and address not in _PROTOCOL_ASSIGNMENTS


def _carried_by(address: IPv6Address) -> IPv4Address | None:
    """The IPv4 address at which a connection to this one would end."""
    if address in _NAT64:
        return IPv4Address(address.packed[-4:])
    return address.ipv4_mapped or address.sixtofour
