"""Clips from a bag, with every topic, and with what came earlier where a player needs it."""

from collections import defaultdict, deque
from collections.abc import Mapping, Sequence
from contextlib import ExitStack, suppress

from scene_categorizer.base.types import MessageTime
from scene_categorizer.perception import messages
from scene_categorizer.perception.frame import Frame
from scene_categorizer.perception.video import VideoDecoder, is_packet
from scene_categorizer.sources.bag import Bag
from scene_categorizer.sources.clip import Cut
from scene_categorizer.sources.deserialise import deserialise
from scene_categorizer.sources.rosbag2_writer import Rosbag2Writer, latching_publishers
from scene_categorizer.sources.storage import Stored, Topic

_KEYFRAME_S = 30.0
"""A video topic's keyframe is looked for this long before a clip."""
_STATIC_TRANSFORMS = 1000
"""Each message on /tf_static adds to the earlier ones, so up to this many different ones stay."""
_STRAY_S = 86_400.0
"""A message this long after a clip has a wrong time, and does not end the clip."""


def cut_bag(bag: Bag, cuts: Sequence[Cut], clock_steps: Sequence[tuple[float, float]]) -> None:
    """Write the clips in one pass over the bag."""
    waiting, clock = deque(cuts), _ContinuousTime(clock_steps)
    running: dict[Cut, Rosbag2Writer] = {}
    with bag.everything() as (topics, stream), ExitStack() as stack:
        history = _History(topics)
        for stored in stream:
            offset = clock.offset(stored.logged * 1e-9)
            message = stored._replace(logged=stored.logged - round(offset * 1e9))
            time = message.logged * 1e-9
            while waiting and 0 <= time - waiting[0].start < _STRAY_S:
                cut = waiting.popleft()
                running[cut] = stack.enter_context(Rosbag2Writer(cut.path, topics))
                for earlier in history.needed_at(message.logged):
                    running[cut].write(earlier)
            for cut in tuple(running):
                if cut.start <= time <= cut.end:
                    running[cut].write(message)
                elif 0 < time - cut.end < _STRAY_S:
                    running.pop(cut).close()
            if not waiting and not running:
                break
            history.add(message)


class _ContinuousTime:
    """Repeats a replay's repair of the recorder's clock, for messages in the order of the file."""

    def __init__(self, clock_steps: Sequence[tuple[float, float]]) -> None:
        self._offsets = [0.0, *(offset for _, offset in clock_steps)]
        self._last: float | None = None

    def offset(self, logged: float) -> float:
        """The seconds to take from the next message's time. The clock may have just been set."""
        if self._last is not None and len(self._offsets) > 1:
            before, after = (abs(logged - offset - self._last) for offset in self._offsets[:2])
            if after < before:
                del self._offsets[0]
        self._last = logged - self._offsets[0]
        return self._offsets[0]


class _History:
    """The latched messages that still hold, and each video topic's latest packets."""

    def __init__(self, topics: Mapping[str, Topic]) -> None:
        self._topics = topics
        self._publishers = {name: latching_publishers(name, t) for name, t in topics.items()}
        self._latched: dict[str, dict[bytes, None]] = defaultdict(dict)
        self._first_packets: dict[str, Stored | None] = {}
        """None for a topic that is no video."""
        self._packets: dict[str, deque[Stored]] = defaultdict(deque)

    def add(self, message: Stored) -> None:
        name = message.topic
        if name not in self._first_packets:
            frame = self._frame(message)
            self._first_packets[name] = message if frame and is_packet(frame) else None
        if self._first_packets[name]:
            packets = self._packets[name]
            packets.append(message)
            while not _is_recent(packets[0], message.logged):
                packets.popleft()
        elif self._publishers[name] and message.size:
            transforms = self._topics[name].type.lower().endswith("/tfmessage")
            kept, data = self._latched[name], bytes(message.data)
            kept.pop(data, None)
            kept[data] = None
            if len(kept) > (_STATIC_TRANSFORMS if transforms else self._publishers[name]):
                del kept[next(iter(kept))]

    def needed_at(self, logged: int) -> list[Stored]:
        """What goes before a clip's first message. Latched messages move up, to leave no pause."""
        running = [n for n, kept in self._packets.items() if _is_recent(kept[-1], logged)]
        video = [packet for name in running for packet in self._since_keyframe(name)]
        video.sort(key=lambda packet: packet.logged)
        start = min([logged, *(packet.logged for packet in video)])
        latched = [
            Stored(name, start, data) for name in self._latched for data in self._latched[name]
        ]
        return latched + video

    def _since_keyframe(self, name: str) -> list[Stored]:
        packets, first = list(self._packets[name]), self._first_packets[name]
        for index in reversed(range(len(packets))):
            if self._decodes_alone(packets[index]):
                return packets[index:]
        # The stream has intra refresh, or has its parameter sets only in its first packet.
        lead = [first._replace(logged=packets[0].logged)] if first and first != packets[0] else []
        return lead + packets

    def _decodes_alone(self, packet: Stored) -> bool:
        decoder, frame = VideoDecoder(), self._frame(packet)
        with suppress(ValueError):
            return frame is not None and bool(
                decoder.decode(MessageTime(0, 0), bytes(frame.data), frame.encoding)
                + decoder.drain()
            )
        return False

    def _frame(self, message: Stored) -> Frame | None:
        topic = self._topics[message.topic]
        if messages.ros2_name(topic.type) in messages.IMAGE_TYPES:
            with suppress(Exception):  # Damaged bytes raise whatever the parser happens to meet.
                return messages.to_frame(deserialise(topic, message.data))
        return None


def _is_recent(packet: Stored, logged: int) -> bool:
    return logged - packet.logged <= _KEYFRAME_S * 1e9
