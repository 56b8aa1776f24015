"""Frames, fixes and a map in; one steady answer out. It never reads a clock."""

import math

from scene_categorizer.base.parameters import Fusion, class_list
from scene_categorizer.base.types import (
    NO_LANDMARK,
    UNKNOWN,
    Condition,
    Fix,
    MessageTime,
    Observation,
    Scene,
)
from scene_categorizer.fusion.camera import Camera
from scene_categorizer.fusion.category import CategoryFilter, Interval
from scene_categorizer.fusion.conditions import ConditionFilter
from scene_categorizer.fusion.gnss import GnssContext, Map, Moment, Situation

_RESTART_S = 1.0
"""Arrival that steps back further than this means that a simulation or a played bag began again."""
_FIRST_FRAME_S, _LONGEST_FRAME_S = 0.2, 1.0
"""The time that a camera's first frame stands for, and the most that any frame does."""


class SceneFilter:
    """Feed it in order of arrival, and ask for the `scene` at any time. Asking changes nothing."""

    def __init__(self, settings: Fusion, zones: Map | None = None) -> None:
        self.cameras: dict[str, Camera] = {}
        self.gnss = GnssContext()
        self.ignored_camera = ""
        """The last camera that was left out because its model has other classes."""
        self._sensor_time = self._updated = 0.0
        self._arrival = -math.inf
        self._since = self._last_stamp = 0.0
        self._model_id = ""
        self._first_camera: str | None = None
        self._settings = settings
        self._forget(())
        self.configure(settings, zones)

    def configure(self, settings: Fusion, zones: Map | None) -> None:
        """Change the parameters, and keep the state."""
        self._settings, self._zones = settings, zones
        self._held_conditions = class_list(settings.held_conditions)
        topics = (topic.strip(" /") for topic in settings.landmark_cameras.split(","))
        self._landmark_cameras = set(filter(None, topics))
        self._category.configure(settings)

    def add_fix(self, when: MessageTime, fix: Fix | None) -> None:
        """A receiver's message; None if it held no position."""
        now = self._arrive(when.arrival)
        self.gnss.add_fix(when, now, fix, self._zones)

    def add_speed(self, when: MessageTime, speed: float) -> None:
        """A speed from odometry."""
        now = self._arrive(when.arrival)
        self.gnss.add_speed(now, speed)

    def add_observation(
        self, name: str, when: MessageTime, observation: Observation, epoch: float = 0.0
    ) -> None:
        """One frame of the camera `name`.

        Where arrival is on a steady clock, `epoch` is the ROS time at that clock's zero.
        """
        others = self._count_other_cameras(name, self._arrive(when.arrival))
        if not self._accept_classes(name, observation.class_names, others):
            return
        camera = self._advance_time(name, when, epoch, others)
        situation = self.situation(when.arrival)
        unseen = max(camera.time - camera.usable_at.sensor_time, 0)
        camera.take(when, observation, situation, self._settings)
        self._note_first_camera(name, observation, when.arrival)
        if camera.usable:
            interval = self._interval(unseen, others)
            self._update_category(observation, situation, interval, when.stamp)
            self._update_conditions(observation, interval)
            self._model_id, self._last_stamp = observation.model_id, when.stamp

    def camera_faults(self, arrival: float) -> dict[str, str]:
        """For each camera that gives no evidence at this time, the rest of a sentence on why."""
        now = self._now(arrival)
        faults = {name: camera.fault(now, self._settings) for name, camera in self.cameras.items()}
        return {name: fault for name, fault in faults.items() if fault}

    def situation(self, arrival: float) -> Situation:
        """Position, speed and the map's answer at this time on the arrival clock."""
        return self.gnss.at(self._now(arrival), self._settings.gps_timeout_s)

    def scene(self, arrival: float) -> Scene:
        """The answer at this time on the arrival clock. For the past it is stale."""
        situation, now = self.situation(arrival), self._now(arrival)
        fresh = {n: c for n, c in self.cameras.items() if c.is_fresh(now, self._settings)}
        names = (*self._category.categories, UNKNOWN) if self._category.categories else ()
        scene = Scene(
            class_names=names,
            probabilities=tuple(1 / len(names) for _ in names),
            last_observation=self._last_stamp,
            speed=situation.speed,
            map_category=situation.zone,
            model_id=self._model_id,
            conditions=dict.fromkeys(self._conditions.current, Condition("", 0.0)),
            next_category=situation.next_category,
            next_distance=situation.next_distance,
        )
        if fresh and self._category.current >= 0 and arrival >= self._arrival - _RESTART_S:
            scene.usable, scene.stale = any(camera.usable for camera in fresh.values()), False
            scene.conditions = self._conditions.current
            self._fill_category(scene, situation)
            self._fill_landmark(scene, fresh)
        return scene

    def _now(self, arrival: float) -> Moment:
        return Moment(self._sensor_time, arrival)

    def _arrive(self, arrival: float) -> Moment:
        if arrival < self._arrival - _RESTART_S:
            self.cameras, self.gnss = {}, GnssContext()
            self._forget(self._category.categories)
        self._arrival = arrival
        return self._now(arrival)

    def _forget(self, categories: tuple[str, ...]) -> None:
        self._category = CategoryFilter(categories, self._settings)
        self._conditions = ConditionFilter()

    def _count_other_cameras(self, name: str, now: Moment) -> int:
        return sum(c.is_fresh(now, self._settings) for n, c in self.cameras.items() if n != name)

    def _accept_classes(self, name: str, classes: tuple[str, ...], others: int) -> bool:
        """A camera whose model has other classes takes over only when no other camera works."""
        if classes != self._category.categories:
            if others:
                self.ignored_camera = name
                return False
            self._forget(classes)
        if name == self.ignored_camera:
            self.ignored_camera = ""
        return True

    def _advance_time(self, name: str, when: MessageTime, epoch: float, others: int) -> Camera:
        if name not in self.cameras:
            self.cameras[name] = Camera(self._sensor_time, when.arrival)
        camera = self.cameras[name]
        camera.clock.advance(when, epoch)
        if camera.clock.jumped and not others:
            self._forget(self._category.categories)
        # A camera that joined during a silence, or whose clock drifts, must not lag for ever.
        camera.start = max(camera.start, self._sensor_time - camera.clock.time - 0.1)
        self._sensor_time = max(self._sensor_time, camera.time)
        return camera

    def _note_first_camera(self, name: str, observation: Observation, arrival: float) -> None:
        """It is that of `categorizer_node`, and changes only when that node's topic does."""
        if name != self._first_camera and observation.camera_number == 1:
            first = None if self._first_camera is None else self.cameras.get(self._first_camera)
            if first is None or self.cameras[name].has_replaced(first, arrival, self._settings):
                self._first_camera = name

    def _interval(self, unseen: float, others: int) -> Interval:
        elapsed, self._updated = self._sensor_time - self._updated, self._sensor_time
        seconds = _FIRST_FRAME_S if math.isinf(unseen) else min(unseen, _LONGEST_FRAME_S)
        return Interval(seconds, elapsed, others + 1)

    def _update_category(
        self, observation: Observation, situation: Situation, interval: Interval, stamp: float
    ) -> None:
        before = self._category.current
        self._category.add(observation, situation, interval)
        if self._category.current != before:
            self._since = stamp

    def _update_conditions(self, observation: Observation, interval: Interval) -> None:
        if observation.conditions or interval.cameras == 1:  # Another camera's model may lack them.
            held = self._held_conditions if self._category.is_enclosed(observation) else ()
            seconds, memory = interval.seconds / interval.cameras, self._settings.condition_memory_s
            self._conditions.add(observation.conditions, held, seconds, memory)

    def _fill_category(self, scene: Scene, situation: Situation) -> None:
        place, probabilities, scene.unknown_score, conflict = self._category.estimate(situation)
        scene.category, scene.category_id = scene.class_names[place], place
        scene.probabilities, scene.confidence = tuple(probabilities), probabilities[place]
        scene.unknown, scene.since = scene.category == UNKNOWN, self._since
        scene.map_conflict = conflict
        doubtful = conflict or scene.confidence < self._settings.min_confidence
        scene.uncertain = doubtful and not scene.unknown

    def _looks_ahead(self, name: str) -> bool:
        if self._landmark_cameras and name:  # A replay's one camera has no name.
            return name.strip("/") in self._landmark_cameras
        return name == self._first_camera

    def _fill_landmark(self, scene: Scene, fresh: dict[str, Camera]) -> None:
        if shown := [camera.landmarks for name, camera in fresh.items() if self._looks_ahead(name)]:
            ahead = max(shown, key=lambda each: (each.landmark != NO_LANDMARK, each.confidence))
            scene.landmark, scene.landmark_confidence = ahead.landmark, ahead.confidence
