"""The judge of fixes: stable is not enough, so it compares what each container and object sees before and after."""
