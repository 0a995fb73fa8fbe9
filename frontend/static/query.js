// What a form holds, for the page's address. Its key stands for one sending, so it is left out.

export function queryOf(form) {
  const query = new URLSearchParams(new FormData(form));
  query.delete("form_key");
  return query;
}
