apiVersion: v2
name: conversion-bundle-empty
version: 0.1.0
