package point

import (
	"bytes"
	"errors"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
)

func sample(id dr.PointID) *Record {
	return &Record{Point: dr.Point{ID: id}, Volumes: []Volume{{
		Method: dr.MethodStorage,
		Claim:  &corev1.PersistentVolumeClaim{ObjectMeta: metav1.ObjectMeta{Name: "data"}},
		PV:     &corev1.PersistentVolume{ObjectMeta: metav1.ObjectMeta{Name: "pv"}},
	}}}
}

func TestARecordOpensOnlyAsItWasWritten(t *testing.T) {
	secret, record := bytes.Repeat([]byte{1}, 32), sample("1-a-1")
	stored, err := seal(record, secret, "shop/1")
	if err != nil {
		t.Fatal(err)
	}
	if got, err := open(stored, secret, "shop/1"); err != nil || !cmp.Equal(got, record) {
		t.Fatalf("got %+v, %v", got, err)
	}
	if _, err := open(stored, secret, "shop/2"); !errors.Is(err, ErrDamaged) {
		t.Errorf("under another object's key: %v", err)
	}
	if _, err := open(stored, bytes.Repeat([]byte{2}, 32), "shop/1"); !errors.Is(err, ErrDamaged) {
		t.Errorf("with another tenant's secret: %v", err)
	}
	for i := range stored {
		flipped := bytes.Clone(stored)
		flipped[i] ^= 0x40
		if _, err := open(flipped, secret, "shop/1"); err == nil {
			t.Fatalf("a flipped bit in byte %d went unnoticed", i)
		}
		if _, err := open(stored[:i], secret, "shop/1"); err == nil {
			t.Fatalf("a record cut to %d bytes was accepted", i)
		}
	}
	stored[len(magic)]++
	if _, err := open(stored, secret, "shop/1"); err == nil || !strings.Contains(err.Error(), "format version 2") {
		t.Errorf("a newer format is not refused by name: %v", err)
	}
}
