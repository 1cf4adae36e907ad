package record

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/lifeboat-dr/lifeboat/e2e/chaos/history"
	"github.com/lifeboat-dr/lifeboat/e2e/harness/app"
	"github.com/lifeboat-dr/lifeboat/e2e/harness/lab"
)

// Volumes notes which of the volumes that an application has run on are gone by now.
func (r *Recorder) Volumes(a *app.App) error {
	runLogs, err := a.RunLogs()
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, t := range runLogs {
		_, statErr := os.Stat(t.Volume)
		r.gone[t.Pod] = statErr != nil
	}
	return err
}

// Runs adds what an application's processes have noted in its run logs.
func (r *Recorder) Runs(a *app.App) error {
	runLogs, err := a.RunLogs()
	r.Note(func(h *history.History) {
		for _, t := range runLogs {
			h.Runs = append(h.Runs, history.Run{
				ID: t.Pod, App: a.Name, Site: t.Cluster, Start: t.Start, Found: Content(t.State), Torn: t.Torn, Writes: t.Writes, VolumeGone: r.gone[t.Pod],
			})
		}
		slices.SortFunc(h.Runs, func(a, b history.Run) int { return a.Start.Compare(b.Start) })
	})
	return err
}

// Content is a volume as the history has it.
func Content(state app.State) (content history.Content) {
	for _, record := range state.Found {
		content = append(content, record.Pod)
	}
	if state.Garbled {
		content = append(content, "")
	}
	return content
}

// Object is a file of a store.
type Object struct {
	Store, Key, Path string
	Stored           time.Time
	Size             int64
}

// Objects lists what Lifeboat has in a site's store.
func Objects(l *lab.Lab, site string) (objects []Object, _ error) {
	dir := l.Store(site).BucketDir(lab.Bucket)
	err := filepath.WalkDir(filepath.Join(dir, "lifeboat"), func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			var info fs.FileInfo
			if info, err = entry.Info(); err == nil {
				objects = append(objects, Object{Store: site, Key: strings.TrimPrefix(path, dir+"/"), Path: path, Stored: info.ModTime(), Size: info.Size()})
			}
		}
		return unlessGone(err)
	})
	return objects, err
}

// unlessGone allows for a store that is in use.
func unlessGone(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}

// Stores lists the records of recovery points, and adds every object to what is public.
func (r *Recorder) Stores() (points []history.Point, _ error) {
	east, eastErr := Objects(r.lab, lab.East)
	west, westErr := Objects(r.lab, lab.West)
	err := errors.Join(eastErr, westErr)
	for _, object := range slices.Concat(east, west) {
		err = errors.Join(err, unlessGone(r.Publish(object.Path)))
		// lifeboat/v1/NAMESPACE/points/NAME/LINEAGE/EPOCH-ID/SEQUENCE
		if parts := strings.Split(object.Key, "/"); len(parts) == 8 && parts[3] == "points" {
			point := history.Point{Store: object.Store, Namespace: parts[2], App: parts[4], Stored: object.Stored}
			_, scanErr := fmt.Sscanf(parts[6], "%d-%s", &point.Epoch.Number, &point.Epoch.ID)
			points, err = append(points, point), errors.Join(err, scanErr)
		}
	}
	return points, err
}

// Publish adds a file to what is public.
func (r *Recorder) Publish(path string) error {
	data, err := os.ReadFile(path)
	r.Note(func(h *history.History) { h.Public[path] = data })
	return err
}
