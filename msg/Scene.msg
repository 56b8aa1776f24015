# Where the vehicle is, fused over time, cameras, GPS and the map.

# Stamped when sent.
std_msgs/Header header
# Act on this message only if true: it is neither stale nor unknown.
bool valid

# One of class_names. Empty if stale.
string category
# Its place in class_names, or -1 if stale.
int32 category_id -1
# The filter's belief in it, or 0 if stale.
float32 confidence
# The model's categories and then "unknown", and the filter's belief in each.
string[] class_names
float32[] probabilities

# What is just ahead, or "none".
string landmark
float32 landmark_confidence

# The pictures are good, and show none of the categories.
bool unknown
# The filter's belief in "unknown".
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
