// Package operations tests what an operator works with, in one lab that its tests share.
package operations
