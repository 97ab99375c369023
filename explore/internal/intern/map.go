package intern

// A Map takes an ID that is not zero to another. It is for the thousands of small maps that
// each belong to one value, and lie in a cache line or two. The zero Map is empty.
type Map struct {
	entries []mapEntry // as many as a power of two
	count   uint32
}

type mapEntry struct{ key, value ID }

// entry returns the one for a key, or the empty one where it belongs.
func (m *Map) entry(key ID) *mapEntry {
	mask := uint64(len(m.entries) - 1)
	for i := uint64(key) * 0x9e3779b97f4a7c15 >> 32; ; i++ {
		if e := &m.entries[i&mask]; e.key == key || e.key == 0 {
			return e
		}
	}
}

// Get returns the value for a key, or 0.
func (m *Map) Get(key ID) ID {
	if m.count == 0 {
		return 0
	}
	return m.entry(key).value
}

// Put adds an entry that is not there yet.
func (m *Map) Put(key, value ID) {
	m.count++
	if int(m.count)*4 > len(m.entries)*3 {
		old := m.entries
		m.entries = make([]mapEntry, max(8, 2*len(old)))
		for _, e := range old {
			if e.key != 0 {
				*m.entry(e.key) = e
			}
		}
	}
	*m.entry(key) = mapEntry{key, value}
}
