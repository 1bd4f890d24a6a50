"""Relation trees and our SQL dialect. Everything here is pure: no engine, catalog or clock."""
