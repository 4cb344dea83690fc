"""Another date for Helm, without waiting for it."""

import struct


def write_zone(path, days_ahead):
    """A time zone file (RFC 8536) for Go's TZ variable, with one zone that is whole days ahead of UTC."""
    header = b"TZif" + bytes(16) + struct.pack(">6l", 0, 0, 0, 0, 1, 4)
    path.write_bytes(header + struct.pack(">lBB", days_ahead * 86400, 0, 0) + b"UTC\0")
    return path
