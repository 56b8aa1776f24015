"""Frames, fixes and a map in; one steady answer out. It never reads a clock."""

import math

from scene_categorizer.base.parameters import Fusion
from scene_categorizer.base.types import NO_LANDMARK, UNKNOWN, Fix, MessageTime, Observation, Scene
from scene_categorizer.fusion.belief import Belief
from scene_categorizer.fusion.camera import Camera
from scene_categorizer.fusion.evidence import Evidence
from scene_categorizer.fusion.gnss import GnssContext, Map, Moment, Situation

_AT_REST = 0.5
_MAX_VIEWS = 1.0
"""One picture is at most one view, however long after the last it comes."""


class SceneFilter:
    """Feed it in order of arrival, and ask for the `scene` at any time."""

    def __init__(self, settings: Fusion, zones: Map | None = None) -> None:
        self.cameras: dict[str, Camera] = {}
        self.gnss = GnssContext()
        self.ignored_camera = ""
        """The last camera that was left out because its model has other classes."""
        self._sensor_time = self._updated = 0.0
        self._arrival = -math.inf
        self._states: tuple[str, ...] = (UNKNOWN,)
        self._last: Observation | None = None
        self._since = self._last_stamp = 0.0
        self.configure(settings, zones)
        self._forget()

    def configure(self, settings: Fusion, zones: Map | None) -> None:
        """Change the parameters, and keep the belief."""
        self._settings, self._zones = settings, zones
        self._evidence = Evidence(self._states, settings)

    def add_fix(self, when: MessageTime, fix: Fix | None) -> None:
        """A receiver's message; None if it held no position."""
        self.gnss.add_fix(when, self._now(when.arrival), fix, self._zones)

    def add_speed(self, when: MessageTime, speed: float) -> None:
        """A speed from odometry."""
        self.gnss.add_speed(self._now(when.arrival), speed)

    def add_observation(
        self, name: str, when: MessageTime, observation: Observation, epoch: float = 0.0
    ) -> None:
        """One frame of the camera `name`.

        Where arrival is on a steady clock, `epoch` is the ROS time at that clock's zero.
        """
        others = self._count_other_cameras(name, when.arrival)
        if not self._accept_classes(name, observation.class_names, others):
            return
        camera = self._advance_time(name, when, epoch, others)
        situation = self.situation(when.arrival)
        unseen = max(camera.time - camera.usable_at.sensor_time, 0)
        camera.take(when, observation, situation.highest_speed, self._settings)
        if camera.usable:
            self._update_belief(observation, situation, unseen, 1 / (others + 1))
            self._choose_category(when.stamp)
            self._last, self._last_stamp = observation, when.stamp

    def camera_faults(self, arrival: float) -> dict[str, str]:
        """For each camera that gives no evidence at this time, the rest of a sentence on why."""
        now = self._now(arrival)
        faults = {name: camera.fault(now, self._settings) for name, camera in self.cameras.items()}
        return {name: fault for name, fault in faults.items() if fault}

    def situation(self, arrival: float) -> Situation:
        """Position, speed and zone at this time on the arrival clock."""
        return self.gnss.at(self._now(arrival), self._settings.gps_timeout_s)

    def scene(self, arrival: float) -> Scene:
        """The answer at this time on the arrival clock."""
        situation, now = self.situation(arrival), self._now(arrival)
        fresh = [camera for camera in self.cameras.values() if camera.is_fresh(now, self._settings)]
        names, count = self._states, len(self._states)
        scene = Scene(
            class_names=names if count > 1 else (),
            probabilities=(1 / count,) * count if count > 1 else (),
            last_observation=self._last_stamp,
            speed=situation.speed,
            map_category=situation.zone,
            model_id=self._last.model_id if self._last else "",
        )
        if fresh and self._current >= 0:
            ahead = max(fresh, key=lambda c: (c.landmark != NO_LANDMARK, c.landmark_confidence))
            scene.probabilities = tuple(self._belief.probabilities)
            scene.category, scene.category_id = names[self._current], self._current
            scene.confidence = scene.probabilities[self._current]
            scene.unknown, scene.unknown_score = scene.category == UNKNOWN, scene.probabilities[-1]
            scene.landmark, scene.landmark_confidence = ahead.landmark, ahead.landmark_confidence
            scene.usable, scene.stale = any(camera.usable for camera in fresh), False
            scene.since = self._since
        return scene

    def _now(self, arrival: float) -> Moment:
        if arrival < self._arrival - 1:  # A simulation or a played bag began again.
            self.cameras, self.gnss = {}, GnssContext()
            self._forget()
        self._arrival = arrival
        return Moment(self._sensor_time, arrival)

    def _forget(self) -> None:
        self._belief, self._current = Belief(len(self._states)), -1

    def _count_other_cameras(self, name: str, arrival: float) -> int:
        now = self._now(arrival)
        return sum(c.is_fresh(now, self._settings) for n, c in self.cameras.items() if n != name)

    def _accept_classes(self, name: str, classes: tuple[str, ...], others: int) -> bool:
        """A camera whose model has other classes takes over only when no other camera works."""
        if classes != self._states[:-1]:
            if others:
                self.ignored_camera = name
                return False
            self._states = (*classes, UNKNOWN)
            self.configure(self._settings, self._zones)
            self._forget()
        if name == self.ignored_camera:
            self.ignored_camera = ""
        return True

    def _advance_time(self, name: str, when: MessageTime, epoch: float, others: int) -> Camera:
        if name not in self.cameras:
            self.cameras[name] = Camera(self._sensor_time)
        camera = self.cameras[name]
        camera.clock.advance(when, epoch)
        if camera.clock.jumped and not others:
            self._forget()
        # A camera that joined during a silence, or whose clock drifts, must not lag for ever.
        camera.start = max(camera.start, self._sensor_time - camera.clock.time - 0.1)
        self._sensor_time = max(self._sensor_time, camera.time)
        return camera

    def _update_belief(
        self, observation: Observation, situation: Situation, step: float, share: float
    ) -> None:
        settings, speed = self._settings, situation.speed
        elapsed, self._updated = self._sensor_time - self._updated, self._sensor_time
        evidence = self._evidence.of(observation, situation)
        if self._current < 0:
            self._belief.update_moving(0, evidence, _MAX_VIEWS)
        elif speed is not None and speed < _AT_REST:
            self._belief.update_stationary(elapsed, evidence, step * share)
        else:
            pace = 1 if speed is None else speed / settings.cruise_speed_mps
            pace = min(max(pace, settings.min_pace), settings.max_pace)
            changes = pace * elapsed * settings.cruise_speed_mps / settings.change_distance_m
            if elapsed > settings.gps_timeout_s:  # Nobody saw where the vehicle went meanwhile.
                changes += (elapsed / 20) ** 2
            views = min(pace * step * settings.views_per_second, _MAX_VIEWS)
            self._belief.update_moving(changes, evidence, views * share)

    def _choose_category(self, stamp: float) -> None:
        belief = self._belief.probabilities
        best = max(belief)
        if self._current < 0 or best > self._settings.switch_odds * belief[self._current]:
            self._current, self._since = belief.index(best), stamp
