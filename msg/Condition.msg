# One of light, weather and the like. The names and their values come from the model.

string name
# Empty if it has not been seen yet, or if the state is stale.
string value
# The probability that the value is right.
float32 confidence

# The names and values that the shipped models use.
string LIGHT="light"
string LIGHT_DAY="day"
string LIGHT_NIGHT="night"
string WEATHER="weather"
string WEATHER_CLEAR="clear"
string WEATHER_RAIN="rain"
string WEATHER_SNOW="snow"
string WEATHER_FOG="fog"
string SURFACE="surface"
string SURFACE_PAVED="paved"
string SURFACE_UNPAVED="unpaved"
