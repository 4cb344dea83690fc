apiVersion: v2
name: conversion-bundle
version: 0.1.0
