# One change of the fused answer.

# Stamped when sent, like the Scene that shows the change.
std_msgs/Header header
# "category", "landmark", "valid", or the name of a condition.
string field
# For "valid" these are "true" and "false". An empty value is not known, as while the state is stale.
string previous
string current
# The confidence in the current value. For "valid" it is that of the category.
float32 confidence
