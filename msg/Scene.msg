# Where the vehicle is, fused over time, cameras, GPS and the map.

# Stamped when sent.
std_msgs/Header header
# Act on this message only if true: it is not stale, unknown or uncertain.
bool valid

# One of class_names. Empty if stale.
string category
# Its place in class_names, or -1 if stale.
int32 category_id -1
# The chance that it is right, or 0 if stale.
float32 confidence
# The model's categories and then "unknown", and the chance of each.
string[] class_names
float32[] probabilities

# What is just ahead, or "none".
string landmark
float32 landmark_confidence

# The pictures are good, and show none of the categories.
bool unknown
# The recent frames' mean unknown_score.
float32 unknown_score
# A camera's newest picture was neither black, blinded, covered, frozen nor late.
bool usable
# There is no recent usable picture, or the pictures arrive late.
bool stale

# The stamps of the picture that began this category, and of the newest usable one.
builtin_interfaces/Time since
builtin_interfaces/Time last_observation
# Metres a second, or NaN if not known.
float32 speed
# The map zone's category, or empty.
string map_category
string model_id

# The category is only a best guess: confidence is below min_confidence, or the map disagrees.
bool uncertain
# Light, weather and surface, smoothed over time. Light and weather are held inside a tunnel.
Condition[] conditions
# A sure camera and a well-matched road on the map give different categories.
bool map_conflict
# The map's next change of category along this road and the metres to it, or empty and NaN.
string next_category
float32 next_distance

# The names that the shipped models use. A model of your own may have others.
string CATEGORY_URBAN="urban"
string CATEGORY_SUBURBAN="suburban"
string CATEGORY_RURAL="rural"
string CATEGORY_MOTORWAY="motorway"
string CATEGORY_TUNNEL="tunnel"
string CATEGORY_CAR_PARK="car_park"
string CATEGORY_UNKNOWN="unknown"
string LANDMARK_PEDESTRIAN_CROSSING="pedestrian_crossing"
string LANDMARK_JUNCTION="junction"
string LANDMARK_OVERPASS="overpass"
string LANDMARK_BRIDGE="bridge"
string LANDMARK_NONE="none"
