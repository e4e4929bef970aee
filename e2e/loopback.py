"""Brings loopback up in a new network namespace, and runs a command. It spares us needing `ip`."""

import fcntl
import os
import socket
import struct
import sys

SET_FLAGS, UP = 0x8914, 1

if __name__ == "__main__":
    with socket.socket() as handle:
        fcntl.ioctl(handle, SET_FLAGS, struct.pack("16sH22x", b"lo", UP))
    os.execv(sys.argv[1], sys.argv[1:])
