package objectstore

import (
	"context"
	"io"
	"net/http"
	"time"
)

// readOnly is a Driver that refuses every request which would change its bucket, whatever the credentials allow.
type readOnly struct{ Driver }

func (r readOnly) Presign(ctx context.Context, request Request, lifetime time.Duration) (string, error) {
	if request.Method != http.MethodGet {
		return "", ErrReadOnly
	}
	return r.Driver.Presign(ctx, request, lifetime)
}

// HarmfulRule finds none: a rule for current versions takes nothing from an earlier time, and Velero's objects are not Lifeboat's to keep.
func (readOnly) HarmfulRule(context.Context, string) (string, error) { return "", nil }

func (readOnly) Write(context.Context, string, io.ReadSeeker, int64, time.Time) (bool, error) {
	return false, ErrReadOnly
}

func (readOnly) RefusesCopies(context.Context, string, string) (bool, error) {
	return false, ErrReadOnly
}

func (readOnly) Delete(context.Context, string, string) error { return ErrReadOnly }

func (readOnly) Lock(context.Context, string, time.Time) error { return ErrReadOnly }

func (readOnly) Create(context.Context) error { return ErrReadOnly }
