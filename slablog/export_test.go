package slablog

// ForgetEncoders makes the next record start with a new encoder.
func ForgetEncoders() { encoders.Clear() }
