"""Connecting to Sail so that nobody else can. Sail has no authentication, and serves only TCP.

On Linux, Sail never accepts from a port that others can reach. It starts on an address to which TCP cannot connect.
Our channel connects to a listener of ours, which is then shut to newcomers. If ours is the only connection that waits
there, that listener takes the place of Sail's own until Sail has accepted it.

Elsewhere Sail listens on loopback until our channel has connected, and any other connection is fatal.
"""

from __future__ import annotations

import os
import select
import socket
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress

import grpc
from pyspark.sql.connect.client import ChannelBuilder

from headrace.engine import sockets
from headrace.engine.sockets import Address
from headrace.errors import HeadraceError

_LOOPBACK = "127.0.0.1"
_LOOPBACK_BROADCAST = "127.255.255.255"
_CHANNEL_OPTIONS = (
    *ChannelBuilder.GRPC_DEFAULT_OPTIONS,
    # Offered gzip, Sail compresses every answer, which takes ten times as long as sending it.
    ("grpc.compression_enabled_algorithms_bitset", 1 << grpc.Compression.NoCompression),
    ("grpc.client_idle_timeout_ms", 2**31 - 1),  # Never: a channel that has hung up cannot connect again.
    ("grpc.enable_http_proxy", 0),
)
_ATTEMPTS = 30
_PATIENCE_SECONDS = 60
_ARRIVAL_SECONDS = 2
_POLL_SECONDS = 0.0002
#: Bound for good, so that nobody can pose as Sail to a channel that has lost its connection.
_reserved_ports: list[socket.socket] = []


def port_kind() -> type[HandedOverPort | BrieflyOpenPort]:
    """Sandboxes that imitate Linux, such as gVisor, lack what a handover takes."""
    if sys.platform == "linux":
        with suppress(OSError), socket.socket() as probe, select.epoll() as epoll:
            probe.bind((_LOOPBACK_BROADCAST, 0))
            sockets.drop_new_connections(probe)
            epoll.register(probe)
            if sockets.epoll_watching(probe.fileno()):
                return HandedOverPort
    return BrieflyOpenPort


class HandedOverPort:
    """The port of a Sail server that has started on `host`. Forked children can connect too."""

    host = _LOOPBACK_BROADCAST

    def __init__(self, address: Address) -> None:
        found = sockets.descriptors_at(address)
        if not (found and (watch := sockets.epoll_watching(found[0]))):
            raise _unavailable("It has stopped. Check any SAIL_ variables in the environment.")
        self._descriptor, (self._epoll, self._token) = found[0], watch
        self._pid = os.getpid()
        self._handing_over = threading.Lock()
        self._placeholder = sockets.nameless_listener()
        os.dup2(self._placeholder.fileno(), self._descriptor, inheritable=False)
        self._from_children, self._to_parent = socket.socketpair(type=socket.SOCK_DGRAM)
        self._from_children.setblocking(True)
        threading.Thread(target=self._serve_children, name="headrace-engine-port", daemon=True).start()

    def connect(self) -> grpc.Channel:
        for _ in range(_ATTEMPTS):
            reserved, listener = _sockets_on_one_port()
            with reserved, listener:
                channel, greeting = _greet(listener.getsockname())
                if _shut_with_only_ours(listener):
                    _reserved_ports.append(reserved.dup())
                    if os.getpid() == self._pid:
                        self._hand_over(listener)
                    else:
                        socket.send_fds(self._to_parent, [b"+"], [listener.fileno()])
                    return _once_answered(channel, greeting)
                channel.close()
        raise _unavailable("Another program of this machine keeps connecting to its port. Stop that program.")

    def _serve_children(self) -> None:
        while True:
            for descriptor in socket.recv_fds(self._from_children, 1, 1)[1]:
                with socket.socket(fileno=descriptor) as listener:
                    self._hand_over(listener)

    def _hand_over(self, listener: socket.socket) -> None:
        with self._handing_over:
            if self._swap(self._placeholder, listener):
                sockets.notify_once(self._epoll, self._descriptor, self._token)
                _wait(lambda: not (sockets.waiting_connections(listener) and self._holds(listener)), _PATIENCE_SECONDS)
                self._swap(listener, self._placeholder)
            listener.shutdown(socket.SHUT_RD)  # Other processes may have a copy of its descriptor.

    def _swap(self, old: socket.socket, new: socket.socket) -> bool:
        if held := self._holds(old):
            os.dup2(new.fileno(), self._descriptor, inheritable=False)
        return held

    def _holds(self, listener: socket.socket) -> bool:
        """Sail closes its descriptor when it stops, and the number may then be any other file's."""
        try:
            return os.path.sameopenfile(self._descriptor, listener.fileno())
        except OSError:
            return False


class BrieflyOpenPort:
    """The port of a Sail server that has started on `host`. It takes one connection, ever."""

    host = _LOOPBACK

    def __init__(self, address: Address) -> None:
        self._address = address
        self._listeners = [found for found in sockets.descriptors_at(address) if not sockets.has_peer(found)]

    def connect(self) -> grpc.Channel:
        if not self._listeners:
            raise _unavailable("On this system it takes one connection, ever. Use `spark` in threads, not in forks.")
        channel, greeting = _greet(self._address)
        greeting.exception()
        with sockets.nameless_listener() as placeholder:
            os.dup2(placeholder.fileno(), self._listeners.pop(), inheritable=False)
        if len(accepted := sockets.descriptors_at(self._address)) > 1:
            for descriptor in accepted:
                with suppress(OSError), socket.socket(fileno=os.dup(descriptor)) as connection:
                    connection.shutdown(socket.SHUT_RDWR)
            channel.close()
            raise _unavailable("Another program of this machine connected to its port. Stop that program.")
        _reserved_ports.append(reserved := socket.socket())
        reserved.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)  # Our connection has this port too.
        reserved.bind(self._address)
        reserved.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 0)
        return _once_answered(channel, greeting)


def _sockets_on_one_port() -> tuple[socket.socket, socket.socket]:
    """One that only holds a new port, and one that listens there. Linux shares a port only within one user."""
    reserved, listener = socket.socket(), socket.socket()
    for each in (reserved, listener):
        each.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEPORT, 1)
    reserved.bind((_LOOPBACK, 0))
    listener.bind(reserved.getsockname())
    listener.listen()
    listener.setblocking(False)
    return reserved, listener


def _shut_with_only_ours(listener: socket.socket) -> bool:
    """Once data of ours has arrived, our connection is certain to be among those that wait."""
    _wait(lambda: sockets.waiting_connections(listener) > 0, _PATIENCE_SECONDS)
    sockets.drop_new_connections(listener)
    ours = sockets.descriptors_to(listener.getsockname())
    has_arrived = bool(ours) and _wait(lambda: sockets.has_delivered_data(ours[0]), _ARRIVAL_SECONDS)
    return has_arrived and sockets.waiting_connections(listener) == 1


def _greet(address: Address) -> tuple[grpc.Channel, grpc.Future[bytes]]:
    """A channel connects at its first call."""
    channel = grpc.insecure_channel("ipv4:{}:{}".format(*address), _CHANNEL_OPTIONS)
    check: grpc.UnaryUnaryMultiCallable[bytes, bytes] = channel.unary_unary("/grpc.health.v1.Health/Check")
    return channel, check.future(b"")


def _once_answered(channel: grpc.Channel, greeting: grpc.Future[bytes]) -> grpc.Channel:
    if greeting.exception():
        channel.close()
        raise _unavailable("It does not answer. Run the command again.")
    return channel


def _wait(condition: Callable[[], bool], seconds: float) -> bool:
    deadline = time.monotonic() + seconds
    while not (is_met := condition()) and time.monotonic() < deadline:
        time.sleep(_POLL_SECONDS)
    return is_met


def _unavailable(reason: str) -> HeadraceError:
    return HeadraceError("ENGINE_UNAVAILABLE", f"Headrace cannot connect to the embedded engine. {reason}")
