package override

import (
	"slices"

	"github.com/lifeboat-dr/lifeboat/pkg/overrides"
)

// movedImage is an image that was given another registry.
type movedImage struct {
	Original string             `json:"original"`
	Registry overrides.Registry `json:"registry"`
}

// movedImages are by the path and name of their container or volume.
type movedImages map[string]movedImage

var containerLists = []string{"containers", "initContainers", "ephemeralContainers"}

// editImages replaces the image of each container and image volume. Like kustomize it looks at any depth, so it covers custom resources too.
func editImages(path string, value any, edit func(place, image string) string) {
	switch value := value.(type) {
	case []any:
		for _, element := range value {
			editImages(path+"/"+nameOf(element), element, edit)
		}
	case fields:
		for key, inner := range value {
			if key == "status" || key == "managedFields" {
				continue
			}
			editImages(path+"/"+key, inner, edit)
			list, _ := inner.([]any)
			for _, element := range list {
				holder, _ := element.(fields)
				field := "image"
				if key == "volumes" {
					holder, field = at(holder, "image"), "reference"
				} else if !slices.Contains(containerLists, key) {
					break
				}
				if image, found := holder[field].(string); found {
					holder[field] = edit(path+"/"+key+"/"+nameOf(element), image)
				}
			}
		}
	}
}

func moveImages(object fields, registries overrides.Registries) movedImages {
	moved := movedImages{}
	if len(registries) == 0 {
		return moved
	}
	editImages("", object, func(place, image string) string {
		rewritten, registry := registries.Rewrite(image)
		if registry != (overrides.Registry{}) {
			moved[place] = movedImage{Original: image, Registry: registry}
		}
		return rewritten
	})
	return moved
}

// undo moves the images back. One that someone has upgraded since keeps its new name and tag.
func (moved movedImages) undo(object fields) {
	editImages("", object, func(place, image string) string {
		entry, found := moved[place]
		if !found {
			return image
		}
		original, _ := overrides.SplitImage(entry.Original)
		rewritten, _ := entry.Registry.Rewrite(original)
		if repository, version := overrides.SplitImage(image); repository == rewritten {
			return original + version
		}
		if _, back := entry.Registry.Rewrite(image); back && len(entry.Registry.From) > len(entry.Registry.To) {
			return image // Its original registry lies within the other, and someone has put it there.
		}
		image, _ = overrides.Registry{From: entry.Registry.To, To: entry.Registry.From}.Rewrite(image)
		return image
	})
}
