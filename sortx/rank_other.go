//go:build !(amd64 || arm64) || purego

package sortx

func (r *ranker) count(n int) { r.countPortable(n) }
