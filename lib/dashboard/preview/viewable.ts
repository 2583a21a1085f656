/** One page as it can be shown. A picture's size is in CSS pixels at 100%. */
export type Sheet =
  | { kind: "picture"; blob: Blob; width: number; height: number }
  | { kind: "text"; text: string }
  | { kind: "none"; why: string };

export interface Viewable {
  pages: number;
  sheet(index: number): Promise<Sheet>;
  close?(): void;
}
