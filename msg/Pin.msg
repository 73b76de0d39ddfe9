# A digital input or output.
uint8 pin
bool state
