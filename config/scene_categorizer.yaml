/**/categorizer_node:
  ros__parameters:
    # Configure and activate without a lifecycle manager.
    autostart: true
    # fast, accurate or a model file; empty is accurate where TensorRT runs, else fast.
    model: ""
    # What runs the network; auto takes TensorRT where it works. [auto, tensorrt, onnxruntime]
    backend: "auto"
    # CPU threads for one frame. [1 to 64]
    threads: 1
    # Judge at most this many frames; 0 is all. [0 to 1000 Hz]
    max_rate_hz: 0.0
    # The real encoding, for a driver that mislabels its pictures.
    encoding: ""
    # Bits in use inside 16-bit samples; 0 works them out from the pictures. [0 to 16 bit]
    bit_depth: 0
    # Clockwise turn that sets the picture upright. [0, 90, 180, 270 deg]
    rotation: 0
    # Share cut from the upright picture's top. [0 to 0.8]
    crop_top: 0.0
    # Share cut from its bottom, such as a bonnet. [0 to 0.8]
    crop_bottom: 0.0
    # Share cut from its left. [0 to 0.8]
    crop_left: 0.0
    # Share cut from its right. [0 to 0.8]
    crop_right: 0.0
    # The camera: raw, compressed or video messages.
    image_topic: "/camera/image_raw"
    # The subscription's reliability; auto matches the publisher. [auto, reliable, best_effort]
    image_qos: "auto"
    # Build a missing TensorRT engine in the background.
    build_engine: true
    # A frame that takes longer counts as a hang, and the engine is reopened. [0.1 to 600 s]
    inference_timeout_s: 1.0
/**/fusion_node:
  ros__parameters:
    # Configure and activate without a lifecycle manager.
    autostart: true
    # Independent views that a second of driving gives at the cruise speed. [0.1 to 20 1/s]
    views_per_second: 2.6
    # Expected distance between changes of category; longer is steadier. [10 to 1e+06 m]
    change_distance_m: 5000.0
    # The speed assumed when none is known. [0.1 to 100 m/s]
    cruise_speed_mps: 12.0
    # However slow the vehicle, it counts as this share of the cruise speed. [0.05 to 1]
    min_pace: 0.85
    # However fast, at most this multiple of it. [1 to 10]
    max_pace: 1.25
    # Added to each of a frame's probabilities, to cap its say. [0.0001 to 0.5]
    doubt: 0.05
    # Factors on a frame's probabilities, such as `rural=2`, for a camera that is biased.
    class_weights: ""
    # How many times likelier another category must be to take over. [1 to 100]
    switch_odds: 4.0
    # Below this confidence the category is uncertain, and not valid. [0 to 1]
    min_confidence: 0.8
    # The time over which the frames' probabilities are averaged. [0.1 to 60 s]
    confidence_memory_s: 6.0
    # Classes that begin abruptly, comma-separated.
    quick_classes: "tunnel"
    # Weight of a frame that is sure of one. [1 to 10]
    quick_gain: 4.0
    # Speeds above which a class grows unlikely. [m/s]
    top_speeds_mps: "urban=20, suburban=20, car_park=5"
    # The most that speed counts against a class. [0 to 3 nat]
    speed_weight: 1.0
    # Classes that losing the fix hints at.
    covered_classes: "tunnel, car_park"
    # How much it counts for them. [0 to 3 nat]
    lost_fix_weight: 0.5
    # A map from `map`, or GeoJSON zones; empty is no map.
    map_file: ""
    # How much the map counts for its category and landmarks. [0 to 3 nat]
    map_weight: 1.2
    # A fix or speed older than this is not used. [0.1 to 600 s]
    gps_timeout_s: 2.5
    # Pictures repeated this long while moving are unusable. [0.1 to 3600 s]
    frozen_after_s: 1.0
    # Pictures that arrive later than this are not used; 0 is no limit. [0 to 600 s]
    max_latency_s: 2.0
    # Time with no usable picture until stale. [0.05 to 600 s]
    stale_after_s: 0.8
    # Or this many frame periods, if longer. [1 to 100]
    stale_periods: 2.5
    # How long a landmark is seen before it shows. [0 to 10 s]
    landmark_on_s: 0.25
    # How long it is gone before it clears. [0 to 10 s]
    landmark_off_s: 0.5
    # Topics of the cameras that give landmarks, comma-separated; empty is the first camera.
    landmark_cameras: ""
    # The time over which light, weather and surface are averaged. [0.1 to 600 s]
    condition_memory_s: 3.0
    # Conditions that keep their last value in an enclosed class.
    held_conditions: "light, weather"
    # Classes in which the sky can't be seen.
    enclosed_classes: "tunnel"
    # NavSatFix, GPSFix or NavPVT; empty is none.
    gps_topic: "/gps/fix"
    # Odometry, a twist message or VelocityReport; empty is none.
    speed_topic: ""
    # How often an unchanged state is sent. [2 to 100 Hz]
    publish_rate_hz: 10.0
    # Each `rules.NAME` is a rule, whose value is sent on `scene/rules/NAME`; empty is none.
    # rules.in_tunnel: "category=tunnel"
