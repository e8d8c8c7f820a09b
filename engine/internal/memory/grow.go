package memory

// Grow moves the first used bytes of a region from Map, or of nil, to a new one with
// room for need bytes and more. After a failure the old region is still valid.
func Grow(region []byte, used, need int) ([]byte, error) {
	grown, err := Map(max(4*len(region), min(16*len(region), HugePage/2), need+need/4, 64<<10))
	if err != nil {
		return nil, err
	}
	if len(grown) > HugePage {
		PreferHugePages(grown)
	}
	// In steps, so that a large region is not in memory twice.
	for at, end := 0, min(used, len(region)); at < end; at += HugePage {
		if copy(grown[at:], region[at:min(at+HugePage, end)]); at+HugePage < end {
			Drop(region, at, at+HugePage)
		}
	}
	Unmap(region)
	return grown, nil
}
