# One of light, weather and the like. The names and their values come from the model.

string name
# Empty if it has not been seen yet, or if the state is stale.
string value
# The probability that the value is right.
float32 confidence
