package conditions

// Error is an error whose kind is known: it waits for something, or it is stalled. Any other error is transient.
type Error struct {
	Condition Condition
	Cause     error
}

// WaitingError is an error that passes by itself.
func WaitingError[R ~string](reason R, cause error) error {
	return &Error{False(reason, "%v", cause), cause}
}

// StalledError is an error that lasts until something is fixed.
func StalledError[R ~string](reason R, cause error) error {
	return &Error{Stalled(reason, "%v", cause), cause}
}

func (e *Error) Error() string { return e.Condition.Message }

func (e *Error) Unwrap() error { return e.Cause }
