package main

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	encryption "filippo.io/age"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/hub/internal/cli/parts"
	"github.com/lifeboat-dr/lifeboat/hub/internal/cli/printer"
	"github.com/lifeboat-dr/lifeboat/pkg/download"
)

var downloads = kind[*lifeboatv1.DownloadRequest]{noun: "download", list: &lifeboatv1.DownloadRequestList{}}

const (
	// firstLength is small, so that the first bytes come soon. Each further request asks for twice as much.
	firstLength = 32 << 20
	// fetchTimeout is how long each request is waited for by default.
	fetchTimeout = 10 * time.Minute
	// quietFor is how long an answer may take before the wait is shown.
	quietFor = 5 * time.Second
	// maxPartList bounds the URLs of one answer.
	maxPartList = 4 << 20
)

// fetcher reads some content through DownloadRequests, one range after the other.
type fetcher struct {
	*session
	// spec is that of the next request.
	spec    lifeboatv1.DownloadRequestSpec
	timeout time.Duration
	key     *encryption.X25519Identity
	// first is the first answer, which each later one must agree with.
	first *lifeboatv1.DownloadAnswer
	noted []string
}

// fetch writes the content that a spec names. It writes only verified bytes, and returns nil only if it has written all.
func (s *session) fetch(ctx context.Context, spec lifeboatv1.DownloadRequestSpec, timeout time.Duration, out io.Writer) error {
	key, err := encryption.GenerateX25519Identity()
	if err != nil {
		return err
	}
	spec.Recipient, spec.Length = key.Recipient().String(), firstLength
	f := &fetcher{session: s, spec: spec, timeout: timeout, key: key}
	for f.first == nil || f.spec.Offset < f.first.Size {
		from := f.spec.Offset
		err := f.next(ctx, out)
		_, unreadable := errors.AsType[*parts.Error](err)
		switch {
		case err == nil && f.spec.Length > download.InlineLength:
			f.spec.Length = min(2*f.spec.Length, download.MaxLength)
		case err == nil:
		case !unreadable || ctx.Err() != nil:
			return f.cutShort(err)
		case f.spec.Offset > from:
			// The parts may have expired under a slow reader, so the rest is asked for again.
		case f.spec.Length > download.InlineLength && f.first.Size-f.spec.Offset <= download.MaxThroughHub:
			f.note(fmt.Sprintf("%v, so this goes through the hub, which is slower", err))
			f.spec.Length = download.InlineLength
		default:
			return f.cutShort(fmt.Errorf("%w, and more than %s can't go through the hub: run this where the store can be reached, or restore the backup",
				err, printer.Size(download.MaxThroughHub)))
		}
	}
	return nil
}

// fetchJSON decodes content that fits in memory.
func fetchJSON[T download.Contents | []download.Entry | unstructured.Unstructured](ctx context.Context, s *session, spec lifeboatv1.DownloadRequestSpec, timeout time.Duration) (value T, _ error) {
	var text bytes.Buffer
	if err := s.fetch(ctx, spec, timeout, &text); err != nil {
		return value, err
	}
	err := json.Unmarshal(text.Bytes(), &value)
	return value, err
}

func (f *fetcher) cutShort(err error) error {
	if f.spec.Offset == 0 {
		return err
	}
	return fmt.Errorf("only %d of %d bytes were read: %w", f.spec.Offset, f.first.Size, err)
}

func (f *fetcher) note(text string) {
	if !slices.Contains(f.noted, text) {
		f.noted = append(f.noted, text)
		f.say("note: %s", text)
	}
}

// next makes one request, writes its range and advances the offset by what it wrote.
func (f *fetcher) next(ctx context.Context, out io.Writer) error {
	request := &lifeboatv1.DownloadRequest{ObjectMeta: named("", "download"), Spec: f.spec}
	if err := f.create(ctx, request); apierrors.IsForbidden(err) {
		return fail(exitRefused, "this takes the right to create downloadrequests.lifeboat.io in namespace %s: ask an administrator (%w)", f.namespace, err)
	} else if err != nil {
		return err
	}
	defer func() {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), quietFor)
		defer cancel()
		_ = f.remove(ctx, request) // Otherwise the hub deletes it.
	}()
	answer, err := f.await(ctx, request)
	if err != nil {
		return err
	}
	if f.first = cmp.Or(f.first, answer); answer.ID != f.first.ID || answer.Size != f.first.Size {
		return errors.New("the backup was replaced while it was read: try again")
	}
	if f.spec.Point != "" {
		f.spec.Point = answer.ID // The latest point may be another by the next request.
	}
	sealed, err := f.open(ctx, answer)
	if err != nil {
		return err
	}
	written, err := download.Unseal(out, sealed, f.key, min(answer.Length, answer.Size-f.spec.Offset))
	if f.spec.Offset += written; err == nil && (written != answer.Length || (written == 0 && f.spec.Offset < answer.Size)) {
		return fmt.Errorf("the answer has %d bytes, and says that it has %d: try again", written, answer.Length)
	}
	return err
}

func (f *fetcher) open(ctx context.Context, answer *lifeboatv1.DownloadAnswer) (io.Reader, error) {
	if !answer.InBucket {
		return bytes.NewReader(answer.Sealed), nil
	}
	var (
		text bytes.Buffer
		list download.Parts
	)
	if _, err := download.Unseal(&text, bytes.NewReader(answer.Sealed), f.key, maxPartList); err != nil {
		return nil, err
	}
	if err := json.Unmarshal(text.Bytes(), &list); err != nil {
		return nil, err
	}
	return parts.Open(ctx, list)
}

func (f *fetcher) await(ctx context.Context, request *lifeboatv1.DownloadRequest) (*lifeboatv1.DownloadAnswer, error) {
	began, step := time.Now(), unseen
	answered, seen := downloads.await(ctx, f.session, f.timeout, request, "", func(request *lifeboatv1.DownloadRequest) observation {
		seen := observeDownload(&request.Status)
		if step = seen.step; time.Since(began) < quietFor {
			seen.step = ""
		}
		return seen
	})
	if coded, is := errors.AsType[exitError](seen.err); is && coded.code == exitTimeout {
		return nil, fail(exitTimeout, "gave up waiting for an answer. The last step: %s", step)
	}
	for _, warning := range answered.Status.Warnings {
		f.note(warning)
	}
	return answered.Status.Answer, seen.err
}

func observeDownload(status *lifeboatv1.DownloadRequestStatus) observation {
	switch {
	case status.Answer != nil && status.Answer.NotFound:
		return observation{err: fail(exitNotFound, "%s", status.Message)}
	case status.Answer != nil && status.Phase == lifeboatv1.PhaseCompleted:
		return observation{result: "answered"}
	case status.Phase == lifeboatv1.PhaseFailedValidation:
		return observation{err: fail(exitRefused, "%s", status.Message)}
	case status.Phase.Final():
		return observation{err: fail(exitFailed, "%s", status.Message)}
	case status.Task == nil:
		return observation{step: unseen}
	}
	return observation{step: joined(": ", "asking cluster "+status.Task.Cluster, cmp.Or(status.Message, status.Progress.Step))}
}
