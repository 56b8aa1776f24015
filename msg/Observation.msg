# One frame's own answer. A driving stack should act on Scene instead.

# The picture's own header.
std_msgs/Header header
# The picture's topic.
string camera
# The start of the model file's SHA-256.
string model_id

# One of class_names, or "unknown". Empty if the picture is not usable.
string category
# The calibrated probability of the category, or unknown_score if it is "unknown".
float32 confidence
# The model's categories, and their probabilities given that the scene is one of them.
string[] class_names
float32[] probabilities

string landmark
float32 landmark_confidence

# The picture is good, and shows none of the categories.
bool unknown
# From 0 to 1, higher for stranger pictures.
float32 unknown_score
# False if the picture is black, blinded or covered.
bool usable
# The camera has sent this picture before, or nearly so. If that lasts while the vehicle moves,
# the camera is frozen.
bool repeated

# The VAE's latent mean. Zeros if the picture is not usable.
float32[] descriptor

# One entry for each of the model's conditions. None if the picture is not usable.
Condition[] conditions
# The model's landmarks, ending with "none", and their probabilities.
string[] landmark_names
float32[] landmark_probabilities
# 1 for categorizer_node, 2 for categorizer_node_2, and so on.
uint8 camera_number 1
# Every value of the model's conditions, as "light=day", by which rules are checked.
string[] condition_values
