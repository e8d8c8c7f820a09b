package main

import (
	"html"
	"math"
	"slices"
)

// The chart's layout, in pixels.
const (
	labelWidth = 220
	plotWidth  = 460
	valueWidth = 130
	rowHeight  = 18
	headHeight = 56
)

// chart draws each race's ratio as a bar from 1x on a logarithmic scale, so that a loss points left
// and is as long as the same win.
func chart(races []result) string {
	races = slices.DeleteFunc(slices.Clone(races), func(r result) bool { return r.ratio() == 0 })
	low, high := 0.0, 2.0 // powers of two
	for _, r := range races {
		power := math.Log2(r.ratio())
		low, high = min(low, math.Floor(power)), max(high, math.Ceil(power))
	}
	x := func(power float64) float64 { return labelWidth + plotWidth*(power-low)/(high-low) }
	width, bottom := labelWidth+plotWidth+valueWidth, headHeight+rowHeight*len(races)

	var d document
	d.line(`<svg xmlns="http://www.w3.org/2000/svg" width="%d" height="%d" viewBox="0 0 %[1]d %[2]d" font-family="sans-serif" font-size="12" fill="#222">`,
		width, bottom+rowHeight)
	d.line(`<rect width="100%%" height="100%%" fill="#fff"/>`)
	d.line(`<text x="%d" y="22" text-anchor="middle" font-size="15" font-weight="bold">millrace's speed over the fastest peer's</text>`, width/2)
	for power := low; power <= high; power++ {
		d.line(`<path d="M%.1f %dV%d" stroke="#ddd"/><text x="%.1[1]f" y="%[4]d" text-anchor="middle">%[5]gx</text>`,
			x(power), headHeight-4, bottom, headHeight-10, math.Exp2(power))
	}
	for i, r := range races {
		fastest, _ := r.fastestPeer()
		y, end, colour := headHeight+rowHeight*i, x(math.Log2(r.ratio())), "#2b7bba"
		if r.ratio() < 1 {
			colour = "#d9622b"
		}
		d.line(`<text x="%d" y="%d" text-anchor="end">%s, %s</text>`, labelWidth-8, y+12, html.EscapeString(r.Workload), sizeText(r.Size))
		d.line(`<rect x="%.1f" y="%d" width="%.1f" height="%d" fill="%s"/>`, min(x(0), end), y+2, math.Abs(end-x(0)), rowHeight-5, colour)
		d.line(`<text x="%.1f" y="%d">%.2fx %s</text>`, max(x(0), end)+5, y+12, r.ratio(), html.EscapeString(fastest.Name))
	}
	d.line(`</svg>`)
	return d.String()
}
