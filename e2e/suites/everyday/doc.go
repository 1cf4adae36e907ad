// Package everyday tests what people do between disasters, through the plugin and the manual's guides.
package everyday
