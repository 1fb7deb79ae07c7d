/** Something that happens once. It makes a promise only when awaited, since the SDK tracks each. */
export class Latch {
  isSet = false;
  private promise: Promise<void> | undefined;
  private resolve: (() => void) | undefined;

  set(): void {
    this.isSet = true;
    this.resolve?.();
  }

  wait(): Promise<void> | undefined {
    if (this.isSet) return undefined;
    return (this.promise ??= new Promise((resolve) => (this.resolve = resolve)));
  }
}
