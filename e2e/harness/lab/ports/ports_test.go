package ports

import "testing"

func TestABlockIsReservedForAsLongAsACopyIsHeld(t *testing.T) {
	block, err := Reserve()
	if err != nil {
		t.Fatal(err)
	}
	held, err := block.File()
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = held.Close() }()
	block.Release()
	if _, ok := take(block.first); ok {
		t.Error("took a block that is held, though none of its servers runs")
	}
	from, to, err := ephemeralRange()
	if port := int(block.Next()); err != nil || port >= from && port <= to {
		t.Errorf("port %d, ephemeral range %d to %d, error %v", port, from, to, err)
	}
}
