package repository

import (
	"context"
	"errors"
	"fmt"

	"github.com/lifeboat-dr/lifeboat/spoke/internal/storage/objectstore"
)

const (
	// VeleroID is the ID of the one repository that Velero has for a namespace.
	VeleroID = "velero"

	veleroDir = "kopia/"
	// sampledRepositories bounds a check of the password, since each try derives a key.
	sampledRepositories = 8
)

// PrefixIn is Prefix for a store that may be Velero's.
func PrefixIn(s objectstore.Store, namespace, id string) string {
	if s.IsVelero() {
		return veleroDir + namespace + "/"
	}
	return Prefix(namespace, id)
}

// CheckVeleroPassword fails with objectstore.ErrWrongPassword if the password opens none of Velero's first few repositories.
// One is enough, so that a damaged repository does not keep the others from being restored.
func CheckVeleroPassword(ctx context.Context, s objectstore.Store) error {
	namespaces, err := s.Directories(ctx, veleroDir)
	if err != nil {
		return err
	}
	var wrong error
	for _, namespace := range namespaces[:min(len(namespaces), sampledRepositories)] {
		switch err := checkVeleroRepository(ctx, s, namespace); {
		case errors.Is(err, objectstore.ErrWrongPassword):
			wrong = fmt.Errorf("store %s: %w", s.Name(), err)
		case !errors.Is(err, ErrDamaged):
			return err
		}
	}
	return wrong
}

func checkVeleroRepository(ctx context.Context, s objectstore.Store, namespace string) error {
	stored, err := readFormat(ctx, s, namespace, VeleroID)
	if err != nil {
		return err
	}
	if len(stored.data) == 0 {
		return fmt.Errorf("%w: the bucket has no %skopia.repository", ErrDamaged, PrefixIn(s, namespace, VeleroID))
	}
	fitting, err := stored.password(ctx, s.VeleroPassword())
	if err == nil && fitting == "" {
		return objectstore.ErrWrongPassword
	}
	return err
}

// OpenVelero opens Velero's repository of a namespace. Its error may be ErrDamaged or objectstore.ErrWrongPassword.
func OpenVelero(ctx context.Context, s objectstore.Store, namespace string) (*Repository, error) {
	opened, err := OpenIn(ctx, s, namespace, VeleroID, Options{ReadOnly: true})
	if errors.Is(err, ErrDamaged) {
		if cause := checkVeleroRepository(ctx, s, namespace); cause != nil {
			return nil, cause
		}
	}
	return opened, err
}
